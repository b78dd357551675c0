name: The longest word
