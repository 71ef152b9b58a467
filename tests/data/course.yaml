id: sums
title: Sums
topics:
  - id: counting
    title: Counting
    explanation: Each number is one more than the last.
    simpler: Count on your fingers.
    problems:
      - {id: count-1, prompt: "What comes after 4?", answer: 5, hints: [Start at four., Add one more.]}
      - {id: count-2, prompt: "What comes after 18?", answer: 19}
      - {id: count-3, prompt: "What comes after 29?", answer: 30}
      - {id: count-4, prompt: "What comes after 61?", answer: 62}
      - {id: count-hard, prompt: "What comes after 9,999?", answer: 10000, challenge: true}
  - id: addition
    title: Addition
    requires: [counting]
    explanation: Adding puts two amounts together.
    simpler: Lay out both piles and count everything.
    problems:
      - {id: add-1, prompt: "What is 17 + 25?", answer: 42, mistakes: {"32": forgets to carry}}
      - {id: add-2, prompt: "What is 3 + 4?", answer: 7}
      - {id: add-3, prompt: "What is 20 + 31?", answer: 51}
      - {id: add-4, prompt: "What is 38 + 46?", answer: 84, mistakes: {"74": Forgetting to carry}}
      - {id: add-5, prompt: "What is 11 + 12?", answer: 23}
  - id: shapes
    title: Shapes
    problems:
      - {id: shape-1, prompt: "Which has three sides?", choices: [square, triangle], answer: triangle}
      - {id: shape-2, prompt: "Which has no corners?", choices: [circle, square], answer: circle}
      - {id: shape-3, prompt: "Which has six sides?", choices: [pentagon, hexagon], answer: B}
