"""Plans that share a core among solvers: the candidates, their simulation on stored runs, and learning them."""
