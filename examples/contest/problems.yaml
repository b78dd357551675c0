- id: double
  label: A
  name: Twice as many
  rgb: '#2a7de1'
- id: longest
  label: B
  name: The longest word
  rgb: '#e8a317'
