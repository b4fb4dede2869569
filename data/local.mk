# Units, accounts and examples that are installed with the programs.
