// Package text makes other people's text safe to show, and lists short enough to read.
package text

import (
	"crypto/sha256"
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

// Clean replaces every character that could move a cursor, start a line or
// reorder text with a space.
func Clean(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, s)
}

// Clip cleans s and cuts it to at most limit characters.
func Clip(s string, limit int) string {
	count := 0
	for i := range s {
		if count++; count > limit {
			return Clean(s[:i]) + "..."
		}
	}
	return Clean(s)
}

// Name shows a name that somebody else chose. Backticks mark commands in
// enisweep's messages, so it never keeps one.
func Name(s string) string { return strings.ReplaceAll(Clip(s, 255), "`", "'") }

// Quote shows a value that somebody else chose: as a Name, but shorter and in double quotes.
func Quote(s string) string { return strconv.Quote(Name(Clip(s, 100))) }

// List joins at most limit items and counts the rest.
func List(items []string, limit int) string {
	if len(items) <= limit {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:limit], ", "), len(items)-limit)
}

// Plural picks the form that goes with n.
func Plural(n int, one, many string) string {
	if n == 1 {
		return one
	}
	return many
}

// Digest sums up a list, so that it can be compared with another without being kept.
func Digest(words []string) string {
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(strings.Join(words, " "))))
}
