// Package fact has the answer to a question that may not have been read.
package fact

// Fact is yes, no or not read. A read that failed, was cut short or was skipped gives NotRead, and never an empty or false result.
type Fact uint8

// NotRead is the zero value.
const (
	NotRead Fact = iota
	No
	Yes
)

// Known makes a fact of something that was read.
func Known(holds bool) Fact {
	if holds {
		return Yes
	}
	return No
}

// ReadIf is for a fact that is true as soon as enough has been read.
func ReadIf(enough bool) Fact {
	if enough {
		return Yes
	}
	return NotRead
}

// And is No if either is, and otherwise NotRead if either is.
func (f Fact) And(g Fact) Fact {
	switch {
	case f == No || g == No:
		return No
	case f == Yes && g == Yes:
		return Yes
	}
	return NotRead
}
