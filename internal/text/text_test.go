package text_test

import (
	"strings"
	"testing"

	"github.com/enisweep/enisweep/internal/text"
)

func TestOthersTextStaysText(t *testing.T) {
	for in, want := range map[string]string{
		"naïve 名前":               `"naïve 名前"`,
		"a\x1b[2J\r\nb\u009b":    `"a [2J  b "`,
		"\u202egnp.exe\u2028":    `" gnp.exe "`,
		"run `rm -rf` \"now\"":   `"run 'rm -rf' \"now\""`,
		strings.Repeat("é", 101): `"` + strings.Repeat("é", 100) + `..."`,
	} {
		if got := text.Quote(in); got != want {
			t.Errorf("%q: got %s, want %s", in, got, want)
		}
	}
}
