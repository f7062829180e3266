"""The algorithm of Hertzmann et al. (2001) as published, and the index that it searches."""
