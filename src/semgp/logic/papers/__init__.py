"""The published methods: TDFComp and Boolean geometric semantic GP."""
