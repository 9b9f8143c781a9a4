"""From a treebank to a tuned model; `run.train` leads through the stages."""
