from blasgate.cli import main

main()
