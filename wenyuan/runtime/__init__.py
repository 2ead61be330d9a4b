"""How computing is done: compiled loops, threads, networks and the files that hold them."""
