package memory_test

import (
	"fmt"
	"maps"
	"testing"
	"time"

	"github.com/enisweep/enisweep/internal/memory"
)

var began = time.Date(2030, 1, 2, 12, 0, 0, 0, time.UTC)

// An event may be in flight during an upgrade, so these names are fixed.
func TestAHandOversNamesAreReadAndWrittenAgain(t *testing.T) {
	encoded := map[string]time.Time{}
	for _, timer := range []string{
		"due", "unchanged 0a1b", "failing stack", "clear sg-1", "available eni-1", "abandoned eni-attach-1",
		"unanswered eni-1", "awaited eni-1", "not found eni-1", "unreleased eni-1",
	} {
		encoded[timer] = began
	}
	for _, flag := range []string{
		"listed", "listed once sg-1", "listed twice sg-1", "confirmed 0a1b", "own eni-1", "in use eni-1", "at start eni-1",
		"others eni-1 i-1", "others eni-2 ", "any others",
	} {
		encoded[flag] = time.Time{}
	}
	m := memory.Decode(encoded)
	if again := m.Encode(100); !maps.Equal(again, encoded) {
		t.Errorf("got %v", again)
	}
	if !m.Has(memory.ListedTwice, "sg-1") || m.LastHolder("eni-1") != "i-1" || !m.Has(memory.HeldByOther, "eni-2") {
		t.Error("a flag was misread")
	}
	if age := m.Age(memory.NotFound, "eni-1", began.Add(time.Minute)); age != time.Minute {
		t.Errorf("the timer's age is %v", age)
	}
}

func TestWhatHoldsAWriteBackIsHandedOverFirst(t *testing.T) {
	next := memory.Memory{}.Next(began)
	next.Set(memory.ListedTwice, "sg-1", true)
	next.SetHolder("eni-held", "i-1", true)
	for i := range 50 {
		next.Set(memory.AtStart, fmt.Sprint("eni-", i), true)
		next.Time(memory.Available, fmt.Sprint("eni-", i), true)
	}
	encoded := next.Encode(10)
	if m := memory.Decode(encoded); len(encoded) != 10 || !m.Has(memory.ListedTwice, "sg-1") || !m.Has(memory.HeldByOther, "eni-held") {
		t.Errorf("got %v", encoded)
	}
	for i := range 50 {
		next.SetHolder(fmt.Sprint("eni-", i), "", true)
	}
	if m := memory.Decode(next.Encode(10)); !m.Has(memory.AnyHeldByOther, "") || !m.Has(memory.ListedTwice, "sg-1") {
		t.Errorf("got %v", m.Encode(10))
	}
}

func TestATimerStartsAgainAfterABreak(t *testing.T) {
	var m memory.Memory
	for minute, row := range []struct {
		holds bool
		since int
	}{{true, 0}, {true, 0}, {false, -1}, {true, 3}} {
		next := m.Next(began.Add(time.Duration(minute) * time.Minute))
		next.Time(memory.Available, "eni-1", row.holds)
		m = next.Memory
		if since := m.Since(memory.Available, "eni-1"); since.IsZero() == row.holds || row.holds && since.Minute() != row.since {
			t.Errorf("minute %d: running since %v", minute, since)
		}
	}
}
