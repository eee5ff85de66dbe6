package lookup

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/enisweep/enisweep/internal/cloud"
	"github.com/enisweep/enisweep/internal/network"
	"github.com/enisweep/enisweep/internal/owners"
	"github.com/enisweep/enisweep/internal/text"
)

// mostTasksPerCall is the limit of DescribeTasks.
const mostTasksPerCall = 100

// taskSearch finds tasks by their attachments, for which ECS has no filter. It reads every cluster, across
// passes if there are many, and keeps what it has found, so that later passes ask only about those tasks.
type taskSearch struct {
	byAttachment map[string]taskRef
	clusters     []string // that the search under way has yet to read
}

type taskRef struct{ cluster, arn string }

func (p *pass) ecsTask(ctx context.Context, _ *network.ENI, o *owners.Owner) (result, error) {
	attachment := o.Facts["task-attachment"]
	search := remembered(p, &taskSearch{byAttachment: map[string]taskRef{}})
	if _, known := search.byAttachment[attachment]; !known {
		if _, err := once(p, "search", func() (bool, error) { return true, search.run(ctx, p) }); err != nil {
			return inconclusive, err
		}
	}
	ref, known := search.byAttachment[attachment]
	if !known {
		return unlisted, nil
	}
	// A search in the middle of the pass may find more tasks that it is asked about.
	_, searched := p.memo["search"]
	tasks, err := once(p, fmt.Sprint("tasks ", ref.cluster, searched), func() ([]types.Task, error) {
		return p.describeTasks(ctx, ref.cluster, search.wanted(p, ref.cluster))
	})
	if err != nil {
		return fromError(err, "ClusterNotFoundException")
	}
	i := slices.IndexFunc(tasks, func(t types.Task) bool { return aws.ToString(t.TaskArn) == ref.arn })
	switch {
	case i < 0:
		delete(search.byAttachment, attachment)
		return unlisted, nil
	case aws.ToString(tasks[i].LastStatus) == "STOPPED":
		return ended, nil
	}
	return found(o, taskUser(tasks[i]))
}

// wanted returns the tasks of a cluster that this pass is asked about.
func (s *taskSearch) wanted(p *pass, cluster string) (arns []string) {
	for _, q := range p.questions {
		if ref := s.byAttachment[q.owner.Facts["task-attachment"]]; ref.cluster == cluster {
			arns = append(arns, ref.arn)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(arns)))
}

func (s *taskSearch) run(ctx context.Context, p *pass) (err error) {
	client := cloud.Client(p.aws, ecs.NewFromConfig)
	if len(s.clusters) == 0 {
		pages := ecs.NewListClustersPaginator(client, &ecs.ListClustersInput{})
		if s.clusters, err = cloud.Collect(ctx, pages, func(page *ecs.ListClustersOutput) []string { return page.ClusterArns }); err != nil {
			return err
		}
	}
	for ; len(s.clusters) > 0; s.clusters = s.clusters[1:] {
		if err := s.readCluster(ctx, p, s.clusters[0]); err != nil && !cloud.Is(err, "ClusterNotFoundException") {
			return err
		}
	}
	return nil
}

func (s *taskSearch) readCluster(ctx context.Context, p *pass, cluster string) error {
	// A task that is told to stop between the two listings is in both. In the other order it would be in neither.
	for _, desired := range []types.DesiredStatus{types.DesiredStatusRunning, types.DesiredStatusStopped} {
		pages := ecs.NewListTasksPaginator(cloud.Client(p.aws, ecs.NewFromConfig), &ecs.ListTasksInput{Cluster: &cluster, DesiredStatus: desired})
		arns, err := cloud.Collect(ctx, pages, func(page *ecs.ListTasksOutput) []string { return page.TaskArns })
		if err != nil {
			return err
		}
		tasks, err := p.describeTasks(ctx, cluster, arns)
		if err != nil {
			return err
		}
		for _, task := range tasks {
			for _, a := range task.Attachments {
				s.byAttachment[aws.ToString(a.Id)] = taskRef{cluster, aws.ToString(task.TaskArn)}
			}
		}
	}
	return nil
}

func (p *pass) describeTasks(ctx context.Context, cluster string, arns []string) (tasks []types.Task, err error) {
	for chunk := range slices.Chunk(arns, mostTasksPerCall) {
		out, err := cloud.Client(p.aws, ecs.NewFromConfig).DescribeTasks(ctx, &ecs.DescribeTasksInput{Cluster: &cluster, Tasks: chunk, Include: []types.TaskField{types.TaskFieldTags}})
		if err != nil {
			return nil, err
		}
		for _, failure := range out.Failures {
			if reason := aws.ToString(failure.Reason); reason != "MISSING" {
				return nil, fmt.Errorf("ecs:DescribeTasks failed for a task: %s", text.Quote(reason))
			}
		}
		tasks = append(tasks, out.Tasks...)
	}
	return tasks, nil
}

func taskUser(t types.Task) owners.User {
	taskARN, clusterARN := aws.ToString(t.TaskArn), aws.ToString(t.ClusterArn)
	prefix, cluster, _ := strings.Cut(clusterARN, "cluster/")
	u := owners.User{
		ID: taskARN, Deleting: aws.ToString(t.DesiredStatus) == "STOPPED",
		Tags:  cloud.Tags(t.Tags, func(t types.Tag) (*string, *string) { return t.Key, t.Value }),
		Facts: owners.Facts{"name": taskARN[strings.LastIndex(taskARN, "/")+1:], "cluster": cluster},
	}
	if service, ok := strings.CutPrefix(aws.ToString(t.Group), "service:"); ok {
		// A service's ARN may be of the older form, which lacks the cluster.
		u.Resource, u.Aliases, u.Facts["service"] = prefix+"service/"+cluster+"/"+service, []string{prefix + "service/" + service}, service
	}
	return u
}
