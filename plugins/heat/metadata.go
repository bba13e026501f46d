package heat

import (
	"context"
	"fmt"
	"net/url"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/plugins"
)

// metadataBoard holds the metadata of a resource, for cfn-hup and its kin.
func metadataBoard(node string) board { return boardOf("metadata", node) }

// polledBoard holds it for os-collect-config, by the mailbox that the server polls.
func polledBoard(mailbox string) board { return boardOf("polled metadata", mailbox) }

// publishMetadata has the operations of servers and groups post what guests may ask for.
func publishMetadata(operations map[string]plugins.Operation) {
	for _, function := range []string{
		"OS::Nova::Server.create", "OS::Nova::Server.update", "AWS::EC2::Instance.create", "AWS::EC2::Instance.update",
	} {
		operations[function] = poster(serverMetadata).before(operations[function])
	}
	for _, function := range []string{"OS::Nova::Server.delete", "AWS::EC2::Instance.delete"} {
		operations[function] = poster(serverMetadata).withdrawnBefore(operations[function])
	}
	operations["stack.create"] = poster(launchMetadata).before(operations["stack.create"])
	operations["stack.delete"] = poster(launchMetadata).withdrawnBefore(operations["stack.delete"])
}

func serverMetadata(call *plugins.Call) postings {
	metadata := mappingOf(call.Inputs["metadata"])
	entries := postings{metadataBoard(string(call.Self.Node)): metadata}
	if call.Self.Properties["user_data_format"] == softwareConfig {
		entries[polledBoard(uuidOf(call.Self))] = metadata
	}
	return entries
}

// launchMetadata has a group stand in for its launch configuration, which has no operations.
func launchMetadata(call *plugins.Call) postings {
	config, launched := mappingOf(call.Self.Properties[plan.ChildrenProperty])["launch_configuration"].(string)
	if !launched {
		return nil
	}
	return postings{metadataBoard(config): mappingOf(mappingOf(call.Self.Properties["resource"])["metadata"])}
}

// endpointFiles tell heat-cfntools where to ask for metadata.
func endpointFiles(ctx context.Context, signals plugins.Signals) ([]part, error) {
	endpoint, err := signals.SignedEndpoint(ctx)
	if err != nil {
		return nil, err
	}
	u, err := url.Parse(endpoint)
	if err != nil {
		return nil, plugins.Fatal(err)
	}
	const boto = "[Boto]\nis_secure = %t\nhttps_validate_certificates = true\n" +
		"cfn_region_name = heat\ncfn_region_endpoint = %s\n"
	return []part{
		// The tools take the port from the end of this text.
		cfnFile("cfn-metadata-server", u.Scheme+"://"+u.Host),
		cfnFile("cfn-boto-cfg", fmt.Sprintf(boto, u.Scheme == "https", strings.TrimSuffix(u.Host, ":"+u.Port()))),
	}, nil
}

// describedResource is the answer of CloudFormation's DescribeStackResource.
func describedResource(stack, name string, metadata map[string]any) map[string]any {
	detail := map[string]any{"StackName": stack, "LogicalResourceId": name, "Metadata": metadata}
	result := map[string]any{"DescribeStackResourceResult": map[string]any{"StackResourceDetail": detail}}
	return map[string]any{"DescribeStackResourceResponse": result}
}
