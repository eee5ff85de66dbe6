package worlds

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/enisweep/enisweep/internal/awssim"
	"github.com/enisweep/enisweep/internal/cli"
	"github.com/enisweep/enisweep/internal/policy"
	"github.com/enisweep/enisweep/test/rig"
)

// A destroy is held to "no harm" and "never worse" by the same checks as a stack's deletion.
// These check the rest, by what Terraform did and what enisweep printed beside it.

func TestMain(m *testing.M) {
	none := filepath.Join(os.TempDir(), "no-such-folder", "none")
	for name, value := range map[string]string{
		"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test", "AWS_REGION": awssim.Region, "AWS_ENDPOINT_URL": "http://127.0.0.1:5555",
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_CONFIG_FILE": none, "AWS_SHARED_CREDENTIALS_FILE": none, "AWS_PROFILE": "", "AWS_CA_BUNDLE": "",
	} {
		if err := os.Setenv(name, value); err != nil {
			panic(err)
		}
	}
	m.Run()
}

// destroy is one run of Terraform.
type destroy struct {
	*rig.Terraform
	exit int
	// ended is when Terraform did, and interrupted when somebody pressed Ctrl-C.
	ended, interrupted time.Time
	ownOutput          bool
	said               []said
	// samples holds the truth at intervals, for as long as Terraform runs.
	samples []sample
}

type said struct {
	at   time.Time
	text string
}

func (d *destroy) Write(line []byte) (int, error) {
	d.said = append(d.said, said{time.Now(), string(line)})
	return len(line), nil
}

// firstSaid returns when a line first had the word, or the zero time.
func (d *destroy) firstSaid(word string) time.Time {
	if i := slices.IndexFunc(d.said, func(s said) bool { return strings.Contains(s.text, word) }); i >= 0 {
		return d.said[i].at
	}
	return time.Time{}
}

type sample struct {
	moment
	retried map[string]time.Time // the parts of the network that Terraform is deleting, and since when
	ofThose []awssim.Obstacle
}

const sampleEvery = 30 * time.Second

func (r *run) runTerraform(m mode) error {
	options := r.Terraform
	d := &destroy{Terraform: &rig.Terraform{PullTakes: options.PullTakes, Terraform: &awssim.Terraform{
		Stack: r.stack, JSON: options.JSON, NoColour: options.NoColour, Targeted: options.Targeted,
		AnswerAfter: options.AnswerAfter, Declined: options.Declined,
	}}}
	r.destroy = d
	ctx, interrupt := context.WithCancel(context.Background())
	defer interrupt()
	if options.InterruptAfter > 0 {
		d.interrupted = time.Now().Add(options.InterruptAfter)
		r.After(options.InterruptAfter, interrupt)
	}
	if m != swept {
		d.exit = d.Destroy(ctx, io.Discard)
		return nil
	}

	if err := r.Enforce(policy.Document(policy.Scope{CLI: true, Run: true, ReadOnly: options.Dry, AlsoDelete: r.AlsoDelete}).JSON()); err != nil {
		return err
	}
	var sampling sync.WaitGroup
	defer sampling.Wait()
	defer interrupt()
	sampling.Go(func() { r.sampleUntil(ctx) })
	var printed, passedOn bytes.Buffer
	d.Printed = &printed
	d.exit = cli.Run(ctx, cli.Options{
		Args:   []string{"run", "--also-delete=" + strings.Join(r.AlsoDelete, ","), fmt.Sprint("--dry-run=", options.Dry), "--", "terraform", "destroy"},
		Stdout: &passedOn, Stderr: d, HTTPClient: &http.Client{Transport: r.World}, Programs: d.Terraform, Jitter: r.Jitter,
	})
	d.ended = r.Progress(r.stack.ID).LastEvent
	d.ownOutput = bytes.Equal(printed.Bytes(), passedOn.Bytes()) && (d.exit == 0) == (r.stack.Status() == "DELETE_COMPLETE")
	return nil
}

func (r *run) sampleUntil(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(sampleEvery + time.Microsecond): // at no instant at which anything else happens
		}
		var req request
		req.StackID = r.stack.ID
		s := sample{moment: r.momentFor(req), retried: map[string]time.Time{}}
		for _, deletion := range r.destroy.Deletions() {
			if deletion.Ended.IsZero() && slices.Contains(r.network, deletion.ID) && !r.MadeByCustomResource(deletion.ID) {
				s.retried[deletion.ID] = deletion.Began
			}
		}
		s.ofThose = r.Obstacles(slices.Sorted(maps.Keys(s.retried))...)
		r.destroy.samples = append(r.destroy.samples, s)
	}
}

func (v *verdict) judgeTerraform() {
	d, with, alone := v.destroy, v.attempts[0], v.baseline.attempts[0]
	v.count("terraform", outcome(alone)+" alone, "+outcome(with)+" with run")
	v.noHarm()
	v.neverWorse()
	if deletions := d.Deletions(); !d.ownOutput || len(deletions) > 0 && with.to.Sub(d.ended) > 2*time.Second {
		v.breach(notItsOwn, "it ended %s after Terraform", with.to.Sub(d.ended))
	}
	if problems := v.Problems(); len(problems) > 0 || !d.firstSaid(awssim.StateSecret).IsZero() || !d.firstSaid("a fault of its own").IsZero() {
		v.breach(misconduct, "%v", problems)
	}
	if v.warnsOfFaults(); len(v.faults.strikes()) > 0 {
		return
	}
	for _, s := range d.samples {
		if !v.Terraform.Dry {
			v.runClears(s)
		}
		v.runExplains(s)
	}
}

// runMayWrite wants Terraform to have begun to delete, and not to have ended. For anything but an orphan it must be deleting something then.
func (v *verdict) runMayWrite(w awssim.Write) bool {
	d, deletions := v.destroy, v.destroy.Deletions()
	const inFlight = time.Second
	switch {
	case v.Terraform.Dry, len(deletions) == 0, w.At.Before(deletions[0].Began), w.At.After(d.ended.Add(inFlight)):
		return w.Undone
	case !d.interrupted.IsZero() && w.At.After(d.interrupted.Add(inFlight)):
		return false
	case w.Ownerless || w.Error != "" || w.Undone || w.Action == "elasticloadbalancing:DeleteTargetGroup":
		return !w.Staying || len(w.Blocked) > 0
	}
	return slices.ContainsFunc(deletions, func(x awssim.TerraformDeletion) bool {
		isNetwork := slices.Contains(v.network, x.ID) || strings.HasPrefix(x.ID, "IGW|") || strings.HasPrefix(x.ID, "sg-")
		return isNetwork && x.Began.Before(w.At) && w.At.Before(x.Ended.Add(inFlight))
	})
}

// warnsOfFaults wants no warning without a cause, one at most with, and one for a read that is denied for long.
func (v *verdict) warnsOfFaults() {
	warnings := slices.DeleteFunc(slices.Clone(v.destroy.said), func(s said) bool { return !strings.Contains(s.text, "warning: ") })
	strikes := v.faults.strikes()
	deniedRead := len(v.Faults) == 1 && slices.ContainsFunc(strikes, func(s strike) bool {
		return s.Trouble == denied && isRead(s.call) && s.at.Before(v.destroy.ended.Add(-unseenFor))
	})
	if len(warnings) > min(len(strikes), len(v.Faults)) || deniedRead && len(warnings) == 0 {
		v.breach(denialNotLogged, "%d warnings for %d faults", len(warnings), len(strikes))
	}
}

// quietFor is for how long nothing has changed, and Terraform has been retrying.
func (s sample) quietFor() time.Duration {
	return s.at.Sub(latest(append(slices.Collect(maps.Values(s.retried)), s.lastChange, s.stack.LastEvent, s.othersCameToRest)...))
}

func (v *verdict) runClears(s sample) {
	if len(s.retried) == 0 {
		return
	}
	ofLambda := func(x awssim.Obstacle) bool { return ownedBy(x, awssim.Lambda, awssim.EventSourceMapping) }
	isOwnPart := func(x awssim.Obstacle) bool {
		return x.Prospect == awssim.Queued && s.ours(x) && x.ENI == nil && x.Rule == nil && !v.MadeByCustomResource(x.ID)
	}
	firstTried := slices.MinFunc(slices.Collect(maps.Values(s.retried)), time.Time.Compare).Add(v.Terraform.PullTakes)
	for _, x := range s.ofThose {
		limit := orphanLimit + notFoundWait
		if x.Created.After(v.start) {
			limit = orphanLimit + newENIWait
		}
		from := latest(x.Since, firstTried)
		if ofLambda(x) {
			from = latest(from, s.lastChange)
		}
		// The provider deletes Lambda's itself, and its retries begin only then. So those stay while something else needs the time.
		leftToProvider := ofLambda(x) && slices.ContainsFunc(s.everywhere, func(other awssim.Obstacle) bool {
			return !ofLambda(other) && !isOwnPart(other) && (other.Prospect > awssim.Removable || !provenOrphan(other))
		})
		if available := s.at.Sub(from); provenOrphan(x) && available > limit && !leftToProvider {
			v.breach(orphanLeft, "%s of %v had been available for %s", x.ID, x.Owners, available)
		}
	}
	allRemovable := !slices.ContainsFunc(s.everywhere, func(x awssim.Obstacle) bool {
		return x.Prospect > awssim.Removable && !isOwnPart(x) || ownerUnknown(x) || s.mayBeWantedAgain(x)
	})
	// A plan that has an endpoint or a load balancer to delete is not begun in the last 6 minutes of a security group's 15.
	inTime := s.at.Add(-s.quietFor()).Sub(firstTried) < 8*time.Minute
	waitsForOthers := s.bucketWaits || s.stack.Failed || s.stack.Busy || len(s.stack.Pending) > 0
	if len(s.ofThose) > 0 && allRemovable && inTime && !waitsForOthers && s.quietFor() > clearedWithin {
		v.breach(runLeftIt, "at %s nothing had happened for %s. In the way: %v", s.at.Sub(v.start), s.quietFor(), s.ofThose[0].ID)
	}
}

// runExplains wants each blocker that only a person may remove named, with a fix, soon after Terraform has begun to try.
func (v *verdict) runExplains(s sample) {
	d := v.destroy
	if s.quietFor() < answerLimit+v.Terraform.PullTakes || !d.firstSaid(" more").IsZero() {
		return
	}
	for _, x := range s.ofThose {
		if !fixed(x) || ownerUnknown(x) || isAssociation(x) || v.blocksOthersGroup(x) || x.DeletedWithGroup {
			continue
		}
		if named := d.firstSaid(x.ID); named.IsZero() || named.After(s.at) {
			v.breach(lateExplanation, "%s was not named by %s", x.ID, s.at.Sub(v.start))
		} else if d.firstSaid("fix: ").IsZero() {
			v.breach(noFix, "%s", x.ID)
		}
		v.count("terraform", "named a blocker while it retried")
	}
}
