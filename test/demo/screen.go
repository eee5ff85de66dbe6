package main

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/enisweep/enisweep/internal/awssim"
)

const width = 80

// ANSI styles.
const bold, dim, red, green, cyan = "1", "2", "31", "32", "36"

// screen prints the demo, in colour on a terminal.
type screen struct{ colour bool }

func newScreen() screen {
	return screen{colour: term.IsTerminal(int(os.Stdout.Fd())) && os.Getenv("NO_COLOR") == ""}
}

func (s screen) paint(style, text string) string {
	if !s.colour {
		return text
	}
	return "\x1b[" + style + "m" + text + "\x1b[0m"
}

func (s screen) heading(text string) { fmt.Printf("\n%s\n\n", s.paint(bold, text)) }

func (s screen) say(text string) { fmt.Println(wrap(text, "")) }

func wrap(text, indent string) string {
	var lines []string
	for paragraph := range strings.Lines(text) {
		line := ""
		for _, word := range strings.Fields(paragraph) {
			if line != "" && len(indent)+len(line)+len(word) >= width {
				lines, line = append(lines, indent+line), ""
			}
			line = strings.TrimSpace(line + " " + word)
		}
		lines = append(lines, indent+line)
	}
	return strings.Join(lines, "\n")
}

// row is a stack event or a write.
type row struct {
	at                    time.Time
	who, what, style, why string
}

// boilerplate is what CloudFormation puts around a reason.
var boilerplate = regexp.MustCompile(`^Resource handler returned message: "|^Received response .*? Message returned: | \((Service|RequestId): .*$`)

func eventRow(e awssim.Event) row {
	r := row{at: e.At, who: e.Logical, what: e.Status, style: map[string]string{"DELETE_IN_PROGRESS": dim, "DELETE_COMPLETE": green, "DELETE_FAILED": red}[e.Status]}
	if e.Logical == e.Stack {
		r.who = "the stack"
	} else if r.style == red {
		r.why = boilerplate.ReplaceAllString(e.Reason, "")
	}
	return r
}

func (d demo) writeRow(w awssim.Write) row {
	what := w.String()
	if owners := d.world.OwnersOf(w.ID); w.Action == "ec2:DeleteNetworkInterface" && w.Error == "" && len(owners) > 0 {
		what = "deleted " + w.ID + ", left by " + map[awssim.Kind]string{awssim.Lambda: "Lambda", awssim.FSx: "FSx", awssim.Instance: "the VPC CNI"}[owners[0].Kind]
	}
	return row{at: w.At, who: "enisweep", what: what, style: cyan}
}

// delete deletes a stack, prints its events and the function's writes as they happen, and checks how it ends.
func (d demo) delete(ctx context.Context, stack *awssim.Stack, want string) error {
	began, events, writes := time.Now(), len(stack.Events()), len(d.world.Writes())
	if err := stack.StartDelete(awssim.DeleteOptions{}); err != nil {
		return err
	}
	fmt.Println()
	for {
		status := stack.Status()
		var rows []row
		for _, w := range d.world.Writes()[writes:] {
			rows, writes = append(rows, d.writeRow(w)), writes+1
		}
		for _, e := range stack.Events()[events:] {
			rows, events = append(rows, eventRow(e)), events+1
		}
		slices.SortStableFunc(rows, func(a, b row) int { return a.at.Compare(b.at) })
		for _, r := range rows {
			fmt.Printf("%6.1f s  %-10s %s\n", r.at.Sub(began).Seconds(), r.who, d.paint(r.style, r.what))
			if r.why != "" {
				fmt.Println(wrap(r.why, strings.Repeat(" ", 12)))
			}
		}
		switch status {
		case want:
			return nil
		case "DELETE_IN_PROGRESS":
		default:
			return fmt.Errorf("stack %s is %s, and should be %s", stack.Name, status, want)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(50 * time.Millisecond):
		}
	}
}
