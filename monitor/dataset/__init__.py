"""A study as pandas tables. Only here is it decided who is who, and which trials and ratings count.

`observation` replays a visit, `labels` annotates it, `tabulation` measures both into a
`Visit`, and `dataset.Dataset` pools those. Start reading there.
"""
