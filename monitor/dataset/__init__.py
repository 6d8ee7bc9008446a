"""A study as pandas tables. Only here is it decided who is who, and which trials and ratings count.

`observation` replays a visit, `labels` annotates it, `visit` turns both into tables, and
`dataset.Dataset` pools those. Start reading there.
"""
