"""`pyexpat`, written anew: the same events as Expat, and the same errors at the same places."""
