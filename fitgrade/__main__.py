from fitgrade.cli import main

main()
