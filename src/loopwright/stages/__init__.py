"""The four stages of a tick: the only place where deciding and doing meet."""
