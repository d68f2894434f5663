"""The rights that the chart grants, and the database's CA."""

import json

import pytest
import yaml

from hack.paths import ROOT
from hack.shell import ToolError
from switchboard.server.api.routes import ROUTES
from tests.support.chart import REGISTRY, environment, of_kind, pod, render, template

EXAMPLE = ROOT / "examples/cloudnative-pg/kubernetes"
AGGREGATED = "rbac.authorization.k8s.io/aggregate-to-"


@pytest.fixture(scope="module")
def limited():
    """As a list: each namespace has a Role of the same name."""
    database = yaml.safe_load((EXAMPLE / "values.yaml").read_text())["database"]
    example = [f"database.{a}.{b}={value}" for a in database for b, value in database[a].items()]
    text = template(REGISTRY, "crds.enabled=false", "namespaces={team,123a}", *example)
    return list(filter(None, yaml.load_all(text, yaml.CSafeLoader)))


def named(objects, kind, name):
    return [it for it in objects if (it["kind"], it["metadata"]["name"]) == (kind, name)]


def rights(role):
    rules = role["rules"]
    return {(verb, kind) for it in rules for verb in it["verbs"] for kind in it["resources"]}


def aggregated(role):
    labels = role["metadata"]["labels"]
    return [it.removeprefix(AGGREGATED) for it in labels if it.startswith(AGGREGATED)]


def test_with_named_namespaces_only_the_reviews_are_granted_cluster_wide(limited):
    [binding] = (it for it in limited if it["kind"] == "ClusterRoleBinding")
    [role] = named(limited, "ClusterRole", binding["roleRef"]["name"])
    assert rights(role) == {
        ("create", "tokenreviews"),
        ("create", "subjectaccessreviews"),
        ("get", "certificatesigningrequests"),
    }
    for program in ("operator", "dispatcher"):
        for kind in ("Role", "RoleBinding"):
            found = named(limited, kind, f"switchboard-{program}")
            assert [it["metadata"]["namespace"] for it in found] == ["team", "123a"]
        [deployment] = named(limited, "Deployment", f"switchboard-{program}")
        told = environment({f"Deployment/switchboard-{program}": deployment}, program)
        assert json.loads(told["SWITCHBOARD_NAMESPACES"]) == ["team", "123a"]


def test_view_and_edit_reach_only_the_routes_that_hold_no_text(limited):
    roles = {
        name: role for role in limited if role["kind"] == "ClusterRole" for name in aggregated(role)
    }
    needed = {(route.verb, route.resource) for route in ROUTES}
    reached = {name: {kind for _, kind in rights(it) & needed} for name, it in roles.items()}
    assert reached == {
        "view": {"channels", "agents", "accesspolicies", "schedules"},
        "edit": {"channels", "agents", "accesspolicies", "schedules", "pairings"},
        "admin": set(),
    }


def test_aggregation_can_be_turned_off():
    objects = render("crds.enabled=false", "rbac.aggregate=false")
    assert not any(map(aggregated, of_kind(objects, "ClusterRole")))


def test_the_cloudnative_pg_example_mounts_its_clusters_ca_and_not_the_key(limited):
    cluster = yaml.safe_load((EXAMPLE / "cluster.yaml").read_text())["metadata"]["name"]
    [deployment] = named(limited, "Deployment", "switchboard-dispatcher")
    told = environment({"Deployment/switchboard-dispatcher": deployment}, "dispatcher")
    [volume] = pod(deployment)["spec"]["volumes"]
    [mount] = pod(deployment)["spec"]["containers"][0]["volumeMounts"]
    [source] = volume["projected"]["sources"]
    [item] = source["secret"]["items"]
    assert (source["secret"]["name"], item["key"]) == (f"{cluster}-ca", "ca.crt")
    assert told["SWITCHBOARD_DATABASE_CA_FILE"] == f"{mount['mountPath']}/{item['path']}"
    assert told["SWITCHBOARD_DATABASE_URL"]["secretKeyRef"]["name"] == f"{cluster}-app"


def test_a_ca_for_the_bundled_database_is_refused():
    with pytest.raises(ToolError, match=r"set database\.existingSecret too"):
        template(REGISTRY, "database.caSecret.name=ca")
