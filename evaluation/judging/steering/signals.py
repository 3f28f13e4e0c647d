from django.dispatch import Signal

# Sent with `study` and `judge` (None for all of them), ids still set, inside the transaction that forgets them.
# A receiver clears its own copy of the ids, or raises InputError to refuse.
forgetting = Signal()

# Sent with `study` when its methods paragraph is written. A receiver returns sentences on its recruiting.
describing = Signal()
