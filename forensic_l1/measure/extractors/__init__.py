"""Named, versioned sources of features, which systems ask for."""
