package protocol

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/enisweep/enisweep/internal/text"
)

// MaxResponse is CloudFormation's limit in bytes. A larger answer fails the resource and hides its reason.
const MaxResponse = 4096

// Statuses.
const (
	Success = "SUCCESS"
	Failed  = "FAILED"
)

// Response is the answer to a Request.
type Response struct {
	Status             string
	Reason             string `json:",omitempty"`
	PhysicalResourceID string `json:"PhysicalResourceId"`
	StackID            string `json:"StackId"`
	RequestID          string `json:"RequestId"`
	LogicalResourceID  string `json:"LogicalResourceId"`
}

// Respond makes an answer that fits. Its reason is as many whole lines as there
// is room for, then a count of the rest, then the closing line if there is one.
func (r Request) Respond(status, physicalID string, lines []string, closing string) Response {
	response := Response{Status: status, PhysicalResourceID: physicalID, StackID: r.StackID, RequestID: r.RequestID, LogicalResourceID: r.LogicalResourceID}
	fits := func(shown []string) bool {
		all := slices.Clone(shown)
		if rest := len(lines) - len(shown); rest > 0 {
			all = append(all, fmt.Sprintf("... and %d more.", rest))
		}
		response.Reason = strings.TrimSpace(strings.Join(append(all, closing), "\n"))
		return len(response.encode()) <= MaxResponse
	}
	n := 0
	for n < len(lines) && fits(lines[:n+1]) {
		n++
	}
	if n > 0 || len(lines) == 0 {
		fits(lines[:n])
		return response
	}
	for limit := MaxResponse; !fits([]string{text.Clip(lines[0], limit)}) && limit > 0; {
		limit = limit * 9 / 10
	}
	return response
}

func (r Response) encode() []byte {
	body, _ := json.Marshal(r) // strings always encode
	return body
}

const (
	putTimeout  = 5 * time.Second
	maxPutPause = 4 * time.Second
)

// Send puts the response, again and again until S3 takes or refuses it or ctx
// ends. Its errors never hold the URL.
func Send(ctx context.Context, transport http.RoundTripper, responseURL string, response Response) error {
	body := response.encode()
	for pause := 250 * time.Millisecond; ; pause = min(2*pause, maxPutPause) {
		status, err := put(ctx, transport, responseURL, body)
		if err == nil && status/100 == 2 {
			return nil
		} else if err == nil {
			err = fmt.Errorf("HTTP %d", status)
		}
		// S3 reports a slow connection with 400.
		refused := status/100 == 3 || status/100 == 4 && !slices.Contains([]int{http.StatusBadRequest, http.StatusRequestTimeout, http.StatusTooManyRequests}, status)
		if !refused {
			select {
			case <-time.After(pause):
				continue
			case <-ctx.Done():
			}
		}
		return fmt.Errorf("the answer did not reach CloudFormation: %w", err)
	}
}

func put(ctx context.Context, transport http.RoundTripper, responseURL string, body []byte) (int, error) {
	// A hung attempt must leave time for another.
	limit := putTimeout
	if deadline, ok := ctx.Deadline(); ok {
		limit = min(limit, max(time.Until(deadline)/2, time.Second))
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodPut, responseURL, bytes.NewReader(body))
	if err != nil {
		return 0, errors.New("the URL is malformed")
	}
	// The signature covers the path as it was written, and Go may escape it afresh.
	_, rest, _ := strings.Cut(responseURL, "://")
	if i := strings.IndexAny(rest, "/?"); i >= 0 {
		if path, _, _ := strings.Cut(rest[i:], "?"); path != req.URL.EscapedPath() && !strings.HasPrefix(path, "//") {
			req.URL.Opaque = path
		}
	}
	client := http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	res, err := client.Do(req)
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		return 0, wrapped.Err
	} else if err != nil {
		return 0, err
	}
	_ = res.Body.Close() // the status is all there is to know
	return res.StatusCode, nil
}
