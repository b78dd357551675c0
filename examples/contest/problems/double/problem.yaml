name: Twice as many
