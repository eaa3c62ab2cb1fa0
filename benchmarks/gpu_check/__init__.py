"""`make gpu-check`: tests and times the harness on a GPU, and writes one page of figures."""
