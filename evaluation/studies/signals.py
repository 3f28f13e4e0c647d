from django.dispatch import Signal

# Sent with `study` and `judge` (None for all of them) in the same transaction. A receiver may raise InputError.
forgetting = Signal()
