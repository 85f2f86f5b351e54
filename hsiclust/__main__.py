from hsiclust.cli.main import main

main()
