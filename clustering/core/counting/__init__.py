"""Records to counts, in three steps that one process or many workers can take.

Distinct-user counts add up when records are split by user. `split` encodes the records and spills them to buckets of
users, `shard` counts some of the buckets, and `merge` adds the shards up. Every count is an exact integer, so the
result depends on neither the number of shards nor the order of anything.
"""
