id: fractions
title: Fractions
credit: Written for the StudyMate demo.
feedback:
  adds to the top and bottom instead of multiplying: It looks as if you added to the top and the bottom. Try multiplying.
  changes only the bottom: It looks as if you changed only the bottom. Do the same to the top.
  changes only the top: It looks as if you changed only the top. Do the same to the bottom.
  adds the denominators: It looks as if you added the bottoms too. The size of the pieces stays the same.
  stops after dividing: You have divided, which is a good start. Now multiply by the top.
  divides by the top: It looks as if you divided by the top. Divide by the bottom.
  multiplies crosswise: It looks as if you mixed tops with bottoms. Multiply top by top, and bottom by bottom.
  keeps the denominator as in adding: It looks as if you kept the bottom. Here the bottoms are multiplied too.
topics:
  - id: equivalent
    title: Equivalent fractions
    explanation: >-
      Multiply or divide the top and the bottom of a fraction by the same number, and its value stays the same.
    simpler: >-
      Cut a pizza in 2 and take 1 piece. Now cut every piece in two: there are 4 pieces, and you hold 2.
      It is the same pizza, so $\frac{1}{2} = \frac{2}{4}$. Both numbers were doubled.
    problems:
      - id: equal-1
        prompt: 'What goes in the gap? $\frac{2}{3} = \frac{\square}{6}$'
        answer: 4
        hints: ["What was 3 multiplied by to make 6?", Multiply the top by that number too.]
        mistakes: {"5": adds to the top and bottom instead of multiplying, "2": changes only the bottom}
      - id: equal-2
        prompt: 'What goes in the gap? $\frac{3}{4} = \frac{\square}{12}$'
        answer: 9
        hints: ["What was 4 multiplied by to make 12?", Multiply the top by that number too.]
        mistakes: {"11": adds to the top and bottom instead of multiplying, "3": changes only the bottom}
      - id: equal-3
        prompt: 'What goes in the gap? $\frac{2}{5} = \frac{\square}{20}$'
        answer: 8
        hints: ["What was 5 multiplied by to make 20?"]
        mistakes: {"17": adds to the top and bottom instead of multiplying, "2": changes only the bottom}
      - id: equal-4
        prompt: Write $\frac{6}{8}$ in its lowest terms.
        answer: 3/4
        hints: [Both numbers are even.]
        mistakes: {"3/8": changes only the top}
      - id: equal-5
        prompt: Which of these equals $\frac{1}{3}$?
        choices: [2/4, 3/9, 3/1]
        answer: 3/9
        hints: [The bottom must be three times the top.]
        mistakes: {"2/4": adds to the top and bottom instead of multiplying}
      - id: equal-6
        prompt: Write $\frac{10}{25}$ in its lowest terms.
        answer: 2/5
        hints: [Both numbers are in the five times table.]
      - id: equal-hard
        prompt: Write $\frac{42}{56}$ in its lowest terms.
        answer: 3/4
        hints: ["Halve both numbers, then look again."]
        challenge: true

  - id: adding
    title: Adding fractions
    requires: [equivalent]
    explanation: Give both fractions the same denominator. Then add the tops, and keep the bottom.
    simpler: >-
      The bottom number only names the size of the pieces. One fifth and two fifths make three fifths,
      just as one apple and two apples make three apples. If the sizes differ, cut the pieces to match first.
    problems:
      - id: add-1
        prompt: What is $\frac{1}{2} + \frac{1}{4}$?
        answer: 3/4
        hints: [Give both the same denominator., One half is two quarters.]
        mistakes: {"2/6": adds the denominators}
      - id: add-2
        prompt: What is $\frac{2}{7} + \frac{3}{7}$?
        answer: 5/7
        hints: [The pieces are the same size already.]
        mistakes: {"5/14": adds the denominators}
      - id: add-3
        prompt: What is $\frac{1}{3} + \frac{1}{6}$?
        answer: 1/2
        hints: ["How many sixths make a third?"]
        mistakes: {"2/9": adds the denominators, "2/6": changes only the bottom}
      - id: add-4
        prompt: What is $\frac{3}{10} + \frac{2}{5}$?
        answer: 7/10
        hints: [Turn the fifths into tenths.]
        mistakes: {"5/15": adds the denominators, "5/10": changes only the bottom}
      - id: add-5
        prompt: What is $\frac{3}{4} + \frac{3}{4}$?
        answer: 3/2
        hints: [The answer is more than one whole.]
        mistakes: {"6/8": adds the denominators}
      - id: add-hard
        prompt: What is $\frac{1}{2} + \frac{1}{3} + \frac{1}{12}$?
        answer: 11/12
        hints: [All three can be written in twelfths.]
        challenge: true

  - id: amounts
    title: Fractions of an amount
    explanation: Divide the amount by the bottom number, then multiply by the top.
    simpler: >-
      For $\frac{2}{3}$ of 6 sweets, share them into 3 equal piles. Each pile has 2. Take 2 piles, and you have 4.
    problems:
      - id: amount-1
        prompt: What is $\frac{3}{4}$ of 20?
        answer: 15
        hints: [Find one quarter first.]
        mistakes: {"5": stops after dividing}
      - id: amount-2
        prompt: A class has 30 pupils, and $\frac{2}{5}$ of them walk to school. How many walk?
        answer: 12
        hints: [Find one fifth first.]
        mistakes: {"6": stops after dividing, "75": divides by the top}
      - id: amount-3
        prompt: What is $\frac{2}{3}$ of 18?
        answer: 12
        hints: [Find one third first.]
        mistakes: {"6": stops after dividing, "27": divides by the top}
      - id: amount-4
        prompt: A ribbon is 40 cm long. How long is $\frac{5}{8}$ of it?
        answer: 25 cm
        hints: [Find one eighth first.]
        mistakes: {"5": stops after dividing, "64": divides by the top}

  - id: multiplying
    title: Multiplying fractions
    requires: [equivalent, amounts]
    explanation: Multiply the tops, and multiply the bottoms. No common denominator is needed.
    simpler: >-
      Read × as "of". Half of a third of a cake is one of six equal pieces, so $\frac{1}{2} \times \frac{1}{3} = \frac{1}{6}$.
    problems:
      - id: times-1
        prompt: What is $\frac{1}{2} \times \frac{3}{4}$?
        answer: 3/8
        hints: ["Multiply the tops, then the bottoms."]
        mistakes: {"4/6": multiplies crosswise}
      - id: times-2
        prompt: What is $\frac{2}{5} \times \frac{3}{5}$?
        answer: 6/25
        hints: [The bottoms are multiplied even when they are the same.]
        mistakes: {"6/5": keeps the denominator as in adding}
      - id: times-3
        prompt: What is $\frac{2}{3} \times \frac{2}{3}$?
        answer: 4/9
        hints: [The answer is smaller than either fraction.]
        mistakes: {"4/3": keeps the denominator as in adding}
      - id: times-4
        prompt: What is $\frac{3}{7} \times \frac{2}{5}$?
        answer: 6/35
        hints: ["Multiply the tops, then the bottoms."]
        mistakes: {"15/14": multiplies crosswise}
