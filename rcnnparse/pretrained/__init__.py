"""Word vectors from outside the treebank: fixed tables, and Hugging Face encoders."""
