"""What every layer needs: arrays, kernels, errors, limits, options and parallel work."""
