from semgp.cli.main import main

main()
