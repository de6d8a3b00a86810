"""The statistics of one trial: endpoints, designs, thresholds, exact kernels and samplers."""
