"""Standard tree GP, with the sampling-semantics operators as options."""
