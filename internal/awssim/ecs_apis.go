package awssim

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/enisweep/enisweep/internal/awssim/template"

	"github.com/enisweep/enisweep/internal/awssim/wire"
)

// A task is in the cluster "default" unless its Spec names another. ECS goes on listing a stopped one for about an hour.
var ecsAPIs = map[string]operation{
	"ecs:ListClusters": {run: func(w *World, _ *call) (wire.Object, *wire.Error) {
		arns := []string{arn("ecs", "cluster/default")}
		for _, o := range w.ownerList {
			if o.Kind == ECSTask && !o.spec.OfOtherAccount && !slices.Contains(arns, o.clusterARN()) {
				arns = append(arns, o.clusterARN())
			}
		}
		return wire.Object{"clusterArns": arns}, nil
	}},
	"ecs:ListTasks": {run: func(w *World, c *call) (wire.Object, *wire.Error) {
		items, next, err := page(w, w.ownerList, member("nextToken")(c), 100, func(o *Owner) wire.Object {
			return choose(o.listedByECS(c) && o.desiredStatus() == cmp.Or(member("desiredStatus")(c), "RUNNING"), wire.Object{"arn": o.ARN}, nil)
		})
		return wire.Object{"taskArns": each(items, func(item wire.Object) any { return item["arn"] }), "nextToken": choose[any](next == "", nil, next)}, err
	}},
	"ecs:DescribeTasks": {run: func(w *World, c *call) (wire.Object, *wire.Error) {
		wanted := template.Strings(c.members["tasks"])
		if len(wanted) == 0 || len(wanted) > 100 {
			return nil, wire.Errorf("InvalidParameterException", "Tasks cannot be empty, or have more than 100 items.")
		}
		return wire.Object{"tasks": each(where(w.ownerList, func(o *Owner) bool { return o.listedByECS(c) && slices.Contains(wanted, o.ARN) }), renderTask)}, nil
	}},
}

func (o *Owner) ecsCluster() string { return cmp.Or(o.spec.Cluster, "default") }

func (o *Owner) clusterARN() string { return arn("ecs", "cluster/"+o.ecsCluster()) }

// listedByECS reports whether the cluster that the call names shows the owner as a task.
func (o *Owner) listedByECS(c *call) bool {
	inCluster := slices.Contains([]string{o.ecsCluster(), o.clusterARN()}, cmp.Or(member("cluster")(c), "default"))
	return o.Kind == ECSTask && inCluster && o.disclosed() && (o.state != Gone || time.Since(o.since) < time.Hour)
}

func (o *Owner) desiredStatus() string { return choose(o.reported() == Alive, "RUNNING", "STOPPED") }

func renderTask(o *Owner) wire.Object {
	return wire.Object{
		"taskArn": o.ARN, "clusterArn": o.clusterARN(), "lastStatus": o.status(), "desiredStatus": o.desiredStatus(),
		"group": choose(o.spec.Service == "", "family:"+o.Name, "service:"+o.spec.Service), "tags": tagList(o.spec.Tags, "key", "value"),
		"attachments": each(o.enis, func(e *eni) wire.Object {
			return wire.Object{"id": e.Description[strings.LastIndex(e.Description, "/")+1:], "type": "ElasticNetworkInterface"}
		}),
	}
}
