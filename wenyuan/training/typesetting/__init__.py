"""Lines of modern print with known signs, from which the line reader learns."""
