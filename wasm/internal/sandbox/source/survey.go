package source

// goja's parser and compiler recurse, and in wasm an overflow of the host's stack
// destroys the sandbox. These limits keep both far inside it.
const (
	maxBrackets  = 250  // nested brackets
	maxTreeDepth = 1000 // levels of the syntax tree

	// Before there is a tree, its depth is estimated from these costs.
	maxCost      = 8000
	bracketCost  = 16
	nestingCost  = 8 // an operator or statement that the parser recurses for
	chainingCost = 1 // one that only deepens the tree, as in a + b + c or a.b.c
)

// survey is what one pass over the lexemes finds.
type survey struct {
	scanner
	empty   bool
	export  int // the offset of `export const meta`, or -1
	tooDeep int // the offset where nesting passes the limit, or -1
}

// chain counts the constructs in one bracket that make the parser recurse.
type chain struct {
	outer      int // the cost of the brackets around it
	operators  int // in the current expression
	statements int // in the current statement
}

func surveyText(text string) *survey {
	s := &survey{scanner: scanner{text: text}, empty: true, export: -1, tooDeep: -1}
	chains := []chain{{}}
	var earlier lexeme
	for {
		last, afterValue := s.last, s.divides
		l := s.next()
		if l.kind == endOfText {
			return s
		}
		s.empty = false
		if l.text == "meta" && last.text == "const" && earlier.text == "export" && s.export < 0 {
			s.export = earlier.at
		}
		earlier = last
		chains = chains[:min(len(chains), len(s.open)+1)]
		c := &chains[len(chains)-1]
		c.count(last, l, afterValue)
		cost := c.outer + c.operators + c.statements
		if len(chains) <= len(s.open) {
			cost += bracketCost
			chains = append(chains, chain{outer: cost})
		}
		if len(s.open)+groupDepth(l) > maxBrackets || cost > maxCost {
			s.tooDeep = l.at
			return s
		}
	}
}

// groupDepth is how deep the groups of a regular expression nest, at most. Its compiler recurses too.
func groupDepth(l lexeme) (deepest int) {
	if l.kind != quoted || l.text[0] != '/' {
		return 0
	}
	for i, depth := 0, 0; i < len(l.text); i++ {
		switch l.text[i] {
		case '\\':
			i++
		case '(':
			depth++
			deepest = max(deepest, depth)
		case ')':
			depth--
		}
	}
	return deepest
}

func (c *chain) count(last, l lexeme, afterValue bool) {
	leads := l.kind == word && l.text != "in" && l.text != "instanceof"
	ended := last.text == ";" || leads && (last.text == "}" || l.newLine && afterValue)
	if ended || last.text == "," {
		c.operators = 0
	}
	if ended && l.text != "else" {
		c.statements = 0
	}
	switch l.text {
	case "if", "for", "while", "do", "with":
		c.statements += nestingCost
	case "case":
		c.operators = 0
	case "=", "=>", "?", "?.", ":", "**", "!", "~", "new", "await", "yield", "typeof", "void", "delete", "extends":
		c.operators += nestingCost
	case "+", "-", "++", "--":
		if !afterValue || last.kind == punctuation {
			c.operators += nestingCost
		}
	}
	if l.kind != word && l.kind != closer || leadsValue(l.text) {
		c.operators += chainingCost
	}
}
