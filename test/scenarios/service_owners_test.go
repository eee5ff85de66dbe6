package scenarios

import (
	"cmp"
	"strings"
	"testing"

	path "path"

	"github.com/enisweep/enisweep/internal/awssim"
	"github.com/enisweep/enisweep/internal/awssim/build"
	"github.com/enisweep/enisweep/internal/report"
)

// shaped is an owner that has no API in the simulator, and whose ENIs look like this.
func shaped(e awssim.ENI) spec {
	e.Attach, e.RequesterID = cmp.Or(e.Attach, awssim.ENIAttach), cmp.Or(e.RequesterID, "999999999999")
	return spec{Kind: awssim.Generic, Shape: &e}
}

// typed is a resource of that type which stands for the owner.
func typed(resourceType string, owner spec, l life) build.Resource {
	return build.Custom(resourceType, owner.Kind, "Subnet", "Group").As(owner).Lives(l)
}

func TestOwnersOfOtherServices(t *testing.T) {
	runCases(t, map[string]func(*testing.T){
		"mq-leak": oneStory(func(s *scene) {
			s.ownNetwork(build.Stack{"Broker": build.Workload(awssim.MQ, "Subnet", "Group").Lives(life{Deleting: 3 * minute, Then: awssim.StayAvailable})})
			s.deletes()
			s.took(3*minute-5*second, 3*minute+10*second)
		}),
		"iot-leak": oneStory(func(s *scene) {
			const destination = "arn:aws:iot:us-east-1:123456789012:ruledestination/vpc/0f6d1c1e"
			owner := shaped(awssim.ENI{Description: "DO NOT DELETE - AWS IoT Rules Engine managed ENI for VPCDestination {id}"})
			owner.Name = destination
			s.ownNetwork(build.Stack{"Destination": typed("AWS::IoT::TopicRuleDestination", owner, leaks)})
			s.deletes()
			s.took(0, 30*second)
		}),
		"slow-endpoint": oneStory(func(s *scene) {
			s.ownNetwork(build.Stack{"Endpoint": typed("AWS::SageMaker::Endpoint", shaped(awssim.ENI{}), life{Attached: 30 * minute, Then: awssim.StayAvailable})})
			s.deletes()
			s.took(30*minute, 31*minute)
		}),
		"kafka-mapping": eachRow(map[string]awssim.Kind{"self-managed": "", "MSK": awssim.MSK, "Amazon MQ": awssim.MQ}, func(s *scene, source awssim.Kind) {
			s.ownGroup(nil)
			of := spec{Kind: awssim.EventSourceMapping, Name: "consumer", Life: &life{Attached: 25 * minute, Then: awssim.StayAvailable}}
			var broker *awssim.Owner
			if source != "" {
				broker = s.add(spec{Kind: source})
				of.Service = broker.ARN
			}
			mapping := s.add(of)
			s.fails("Lambda event source mapping "+mapping.ID+" (of function consumer)", "aws lambda delete-event-source-mapping --uuid "+mapping.ID)
			if mapping.Delete(); broker != nil {
				broker.Delete()
			}
			s.deletes()
			s.wrote(deleteENI, mapping.ENIs()...)
		}),
		"one-off-task": eachStory(map[string]func(*scene){
			"running": func(s *scene) {
				s.ownGroup(nil)
				task := s.add(spec{Kind: awssim.ECSTask})
				s.fails("ECS task "+task.ID+" (in cluster default)", "aws ecs stop-task --cluster default --task "+task.ID)
			},
			"of a service": func(s *scene) {
				s.ownGroup(nil)
				task := s.add(spec{Kind: awssim.ECSTask, Service: "web"})
				s.fails(task.ID+" (of service web, in cluster default)", "aws ecs update-service --cluster default --service web --desired-count 0")
			},
			"started while another stops": func(s *scene) {
				s.ownGroup(nil)
				s.ending(spec{Kind: awssim.ECSTask}, life{Deleting: 25 * minute})
				s.After(2*minute, func() { s.add(spec{Kind: awssim.ECSTask, Service: "late"}) })
				s.fails("of service late")
				s.wroteNothing()
			},
			"stopping": func(s *scene) {
				s.ownGroup(nil)
				s.ending(spec{Kind: awssim.ECSTask}, life{Deleting: 25 * minute})
				s.deletes()
			},
		}),
		"connector-name": eachRow(map[string]awssim.ENI{
			"orders-sink":         {Description: "DO NOT DELETE - AWS Kafka Connect ENI for orders-sink - 0f6d1c1e-52f5-4d0b-9d0a-0c7f3a1b2c3d"},
			"j-2AXXXXXXGAPLF":     {Description: "AWS ElasticMapReduce network interface for cluster j-2AXXXXXXGAPLF"},
			"cluster-a1b2c3d4e5f": {Description: "CloudHsm ENI - cluster-a1b2c3d4e5f"},
			"sales-connection":    {Description: "QuickSightarn:aws:quicksight:us-east-1:123456789012:vpcConnection/sales-connection"},
			"s-0a1b2c3d":          {Tags: tags{"AMPAgentlessScraper": "s-0a1b2c3d"}},
		}, func(s *scene, e awssim.ENI) {
			s.ownGroup(nil)
			s.add(shaped(e))
			s.fails(path.Base(s.t.Name()))
		}),
		"an instance's name": oneStory(func(s *scene) {
			s.ownGroup(nil)
			s.add(spec{Kind: awssim.Instance, Tags: tags{"Name": "bastion"}})
			s.fails(`(named "bastion")`)
		}),
		"reused-name": eachRow(map[string]awssim.Kind{
			"EKS": awssim.EKS, "OpenSearch": awssim.OpenSearch, "ElastiCache": awssim.ElastiCache, "Classic": awssim.ClassicLB,
			"Firehose": awssim.Firehose, "RDS proxy": awssim.RDSProxy, "notebook": awssim.Notebook,
		}, func(s *scene, kind awssim.Kind) {
			s.ownNetwork(nil)
			leftover := s.leak(spec{Kind: kind, Name: "prod"})
			namesake := s.Add(spec{Kind: kind, Name: "prod", Subnets: []string{s.AddSubnet(s.AddVPC())}})
			s.deletes()
			s.wrote(deleteENI, leftover...)
			s.remain(namesake.ENIs()...)
		}),
		"service-endpoint": eachRow(map[string]string{
			"AWSMSKManaged": "MSK cluster", "AMQManaged": "Amazon MQ broker", "OpenSearchManaged": "OpenSearch domain",
			"OSISManaged": "OpenSearch Ingestion pipeline", "AmazonElastiCacheManaged": "ElastiCache serverless cache", "untagged": "manages its own endpoint",
		}, func(s *scene, service string) {
			s.ownGroup(nil)
			tag := path.Base(s.t.Name())
			endpoint := s.add(spec{Kind: awssim.Endpoint, Tags: tags{tag: "true"}, RequesterManaged: tag == "untagged"})
			s.fails("VPC endpoint "+endpoint.ID+" of a", service)
			s.omits("delete-vpc-endpoints", "modify-vpc-endpoint", "--cluster-arn")
		}),
		"service-endpoint, with its cluster's ARN": oneStory(func(s *scene) {
			s.ownNetwork(nil)
			cluster := s.add(spec{Kind: awssim.MSK})
			endpoint := s.add(spec{Kind: awssim.Endpoint, Tags: tags{"AWSMSKManaged": "true", "ClusterArn": cluster.ARN}})
			s.fails("VPC endpoint "+endpoint.ID+" of MSK cluster "+cluster.ARN, "--cluster-arn "+cluster.ARN)
			cluster.Delete()
			endpoint.Delete() // as MSK would
			s.deletes()
		}),
		"managed-instance": oneStory(func(s *scene) {
			s.ownGroup(nil)
			node := s.add(spec{Kind: awssim.Instance, Hidden: true})
			s.fails(node.ID, "managed by eks.amazonaws.com")
			s.omits("terminate-instances", "modify-network-interface-attribute")
		}),
		"s3-files": oneStory(func(s *scene) {
			s.ownNetwork(nil)
			s.add(shaped(awssim.ENI{Type: "efs", Description: "S3 Files mount target for fs-0123456789abcdef0 (fsmt-0123456789abcdef0)", RequesterManaged: true}))
			s.fails("S3 Files mount target fsmt-0123456789abcdef0", "aws s3files delete-mount-target")
			s.never("elasticfilesystem:DescribeMountTargets")
		}),
		"pod-eni": oneStory(func(s *scene) {
			s.ownGroup(nil)
			node := s.add(spec{Kind: awssim.Instance, Groups: ownGroups})
			pod := s.spare(awssim.ENI{Type: "branch", Status: awssim.InUse, Tags: tags{
				"node.k8s.amazonaws.com/instance_id": node.ID, "vpcresources.k8s.aws/trunk-eni-id": node.ENIs()[0],
			}})
			s.fails("Kubernetes pod on "+node.ID, "delete the pod whose annotation vpc.amazonaws.com/pod-eni names "+pod)
			s.omits("terminate")
		}),
		"unlisted-services": eachRow(map[string]tags{
			"MediaConnect": {"created-for-service": "MediaConnect"}, "Disaster": {"AWSElasticDisasterRecoveryManaged": "drs.amazonaws.com"},
			"HealthOmics": {"Service": "HealthOmics"}, "Custom": {"AWSRDSCustom": "custom-oracle"},
		}, func(s *scene, labels tags) {
			s.ownNetwork(nil)
			eni := s.spare(awssim.ENI{Tags: labels})
			s.fails(path.Base(s.t.Name()), "check that its", "delete-network-interface --network-interface-id "+eni)
			s.wroteNothing()
		}),
		"a serverless replication's unattached ENI": oneStory(func(s *scene) {
			s.ownNetwork(nil)
			s.add(spec{Kind: awssim.DMS, Service: awssim.Serverless, Spares: 1})
			s.fails("DMS")
			s.wroteNothing()
		}),
		"a service's endpoint with an unattached ENI": oneStory(func(s *scene) {
			s.ownNetwork(build.Stack{"Pipeline": build.Of("AWS::OSIS::Pipeline"), "Sweep": sweepAll.With("TimeoutSeconds", 120)})
			s.add(spec{Kind: awssim.Endpoint, Tags: tags{"OSISManaged": "true"}, Spares: 1})
			s.fails()
			s.wroteNothing()
			equal(s, "an ENI is to be deleted", strings.Contains(s.Log(), `"code":"unknown-eni"`), false)
		}),
		"an endpoint that has failed": oneStory(func(s *scene) {
			s.ownNetwork(nil)
			endpoint := s.add(spec{Kind: awssim.Endpoint, Failed: true})
			s.fails("delete-vpc-endpoints --vpc-endpoint-ids " + endpoint.ID)
			s.took(15*minute, 16*minute)
		}),
	})
}

// omits expects the latest reason to have none of the parts.
func (s *scene) omits(parts ...string) {
	s.t.Helper()
	for _, part := range parts {
		if reason := s.answer().Reason; strings.Contains(reason, part) {
			s.t.Errorf("the reason mentions %q:\n%s", part, reason)
		}
	}
}

func TestALookUpThatFails(t *testing.T) {
	forEach(t, askable, func(s *scene, l lookUp) {
		s.ownNetwork(nil)
		leaked := s.leak(l.owner())[0]
		s.Inject(l.action, awssim.ServerError, -1)
		s.fails(leaked, l.action+" failed")
		s.wroteNothing()
	})
}

func TestTerraformClearsWhatEachOwnerLeaks(t *testing.T) {
	forEach(t, askable, func(s *scene, l lookUp) {
		s.Name(s.subnet)
		leaked := s.leak(l.owner())
		s.call(object{"SubnetIds": s.subnet, "tf": object{"action": "delete"}}, report.Clear)
		s.wrote(deleteENI, leaked...)
	})
}

func TestALookUpCostsNothingWithoutItsOwner(t *testing.T) {
	scenario(t, func(s *scene) {
		s.ownNetwork(nil)
		s.orphan()
		s.deletes()
		for _, l := range askable {
			if !strings.HasPrefix(l.action, "ec2:") && l.kind != awssim.Lambda {
				s.never(l.action)
			}
		}
	})
}
