from django.dispatch import Signal

# Sent with `judge`, ids still set, inside the transaction that erases them: other apps clear their own tables.
judge_erased = Signal()
