"""Socher, Manning and Ng's (2010) four recursive bracket parsers, on a dependency treebank."""
