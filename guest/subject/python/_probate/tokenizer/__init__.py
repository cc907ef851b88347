"""The tokenizer behind `tokenize`, written anew: it reads a line at a time, and refuses what CPython refuses."""
