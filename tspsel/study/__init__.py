"""What the commands do: generating, importing, labelling, training, selecting and solving."""
