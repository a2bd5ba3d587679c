"""RS-OOD and the default novelty score. Tensors in, tensors out, one stage a file."""
