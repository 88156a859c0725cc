"""Tables to parentsets: labels and point difficulty."""
