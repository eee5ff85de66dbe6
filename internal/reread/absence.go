// Package reread says when a read must be made again: to confirm an absence, or because it has failed.
package reread

import (
	"context"
	"time"
)

// ConfirmAfter is how much later a second read must agree with a first before an absence from
// them is believed. AWS's listings are eventually consistent, and one can come back empty for no reason.
const ConfirmAfter = 2 * time.Second

// Confirms reports whether a read that agrees with an earlier one confirms it. firstEnded is zero if there was none.
func Confirms(firstEnded, secondBegan time.Time) bool {
	return !firstEnded.IsZero() && secondBegan.Sub(firstEnded) >= ConfirmAfter
}

// IfAbsent calls read. If that reports an absence, it calls read again when the answer would confirm it.
func IfAbsent(ctx context.Context, read func() (absent bool)) {
	if read() {
		Sleep(ctx, ConfirmAfter)
		read()
	}
}

// Sleep returns after that long, or when ctx ends.
func Sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}
