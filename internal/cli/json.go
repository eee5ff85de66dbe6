package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"unicode"
	"unicode/utf16"

	"github.com/enisweep/enisweep/internal/report"
	"github.com/enisweep/enisweep/internal/stack"
	"github.com/enisweep/enisweep/internal/sweep"
)

type stackJSON struct {
	ID     string       `json:"id"`
	Name   string       `json:"name"`
	Status stack.Status `json:"status"`
}

// printJSON prints the function's report, and where it was made.
func (s *session) printJSON(r sweep.Result) error {
	document := struct {
		report.Report
		Account string    `json:"account,omitempty"`
		Region  string    `json:"region,omitempty"`
		Stack   stackJSON `json:"stack,omitzero"`
	}{r.Report, s.account, s.region, stackJSON{r.Stack.ID, r.Stack.Name, r.Stack.Status}}

	var encoded, safe bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(document); err != nil {
		return err
	}
	// JSON lets through control characters beyond ASCII, which terminals obey too.
	for _, c := range encoded.String() {
		if c == '\n' || unicode.IsPrint(c) {
			safe.WriteRune(c)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, c) {
			fmt.Fprintf(&safe, `\u%04x`, unit)
		}
	}
	_, err := safe.WriteTo(s.Stdout)
	return err
}
