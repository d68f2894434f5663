"""The chart, as rendered by the real helm."""

import json
import re
from unittest.mock import Mock

import pytest
import yaml

from hack.paths import CHART, ROOT
from hack.shell import ToolError
from switchboard.controller.settings import OperatorSettings, Routing
from switchboard.domain.channel.images import PATTERN
from switchboard.kube.resource_catalog import Catalog
from switchboard.server.adapter_socket import LINK_PORT
from switchboard.server.api.app import API_PORT
from switchboard.server.api.routes import ROUTES
from switchboard.server.pages.app import PAGES_PORT, pages_app
from tests.support.chart import REGISTRY, environment, of_kind, pod, render, template

PUBLIC = "publicUrl=https://chat.example.com:8443"
INGRESS = (PUBLIC, "routing.kind=Ingress", "routing.ingress.tlsSecretName=cert")
GATEWAY = (PUBLIC, "routing.kind=HTTPRoute", "routing.httpRoute.parentRefs[0].name=public")
VERSION = yaml.safe_load((CHART / "Chart.yaml").read_text())["appVersion"]


@pytest.fixture(scope="module")
def default():
    return render()


def test_two_renders_are_identical():
    assert template(REGISTRY) == template(REGISTRY)


def test_a_missing_registry_says_how_to_get_images():
    with pytest.raises(ToolError, match="make images push REGISTRY="):
        template()


@pytest.mark.parametrize(
    ("setting", "named"),
    [
        ("replicas=2", "replicas"),
        ("dispatcher.replica=2", "replica"),
        ("publicUrl=chat.example.com", "/publicUrl"),
        ("routing.kind=ingress", "/routing/kind"),
        ("routing.kind=HTTPRoute", "parentRefs must name a Gateway"),
        ("routing.kind=Ingress", "needs a publicUrl"),
        ("routing.kind=Ingress,publicUrl=https://chat.example.com/bot", "no path"),
        ("routing.kind=Ingress,publicUrl=https://192.0.2.1", "a DNS name"),
        ("logLevel=debug", "/logLevel"),
        ("image.registry=https://registry.example.com", "/image/registry"),
        ("retry.maxRetries=-1", "/retry/maxRetries"),
        ("retry.backoffMultiplier=0", "/retry/backoffMultiplier"),
        ("retry.initialBackoffMs=60001", "greater than retry.maxBackoffMs"),
        ("adapter.egressCidrs={10.0.0.1}", "/adapter/egressCidrs"),
        ("dispatcher.agentPrivateCidrs={10.0.0.0/33}", "/dispatcher/agentPrivateCidrs"),
        ("adapter.resources.limits.memory=1GB", "/adapter/resources/limits/memory"),
        ("adapter.customImages={*.example.com/bot}", "/adapter/customImages"),
        ("adapter.sidecarImages.signal=a", "signal"),
        ("api.users[0].kind=ServiceAccount,api.users[0].name=a", "namespace"),
        ("database.existingSecret=mine", "/database/existingSecret"),
    ],
)
def test_a_wrong_value_is_refused_by_name(setting, named):
    with pytest.raises(ToolError) as refusal:
        template(REGISTRY, setting)
    assert named in str(refusal.value).partition("failed:\n")[2]


def test_values_reach_the_programs_as_json():
    objects = render("retry.maxRetries=0", "adapter.egressCidrs={10.1.0.0/16,fd00::/8}")
    assert json.loads(environment(objects, "dispatcher")["SWITCHBOARD_RETRY"]) == {
        "initialBackoffMs": 1000,
        "backoffMultiplier": 2,
        "maxBackoffMs": 60000,
        "maxRetries": 0,
    }
    cidrs = environment(objects, "operator")["SWITCHBOARD_ADAPTER_EGRESS_CIDRS"]
    assert json.loads(cidrs) == ["10.1.0.0/16", "fd00::/8"]


@pytest.mark.parametrize(
    ("settings", "tag"),
    [([], VERSION), (["image.tag=a"], "a"), (["image.tag=a", "adapter.imageTag=b"], "b")],
)
def test_the_adapter_takes_the_most_specific_tag(settings, tag):
    image = environment(render(*settings), "operator")["SWITCHBOARD_ADAPTER_IMAGE"]
    assert image == f"registry.example.com/team/switchboard-adapter:{tag}"


def test_the_operator_accepts_what_it_is_told(default, monkeypatch):
    for name, value in environment(default, "operator").items():
        monkeypatch.setenv(name, value)
    settings = OperatorSettings()
    assert settings.adapter_custom_images == ()
    assert settings.adapter_sidecar_images["signal-cli"]


def test_the_operator_reads_the_canary_namespaces(monkeypatch):
    told = environment(render("adapter.rollout.canaryNamespaces={ours}"), "operator")
    for name, value in told.items():
        if isinstance(value, str):
            monkeypatch.setenv(name, value)
    assert OperatorSettings().adapter_rollout.canary_namespaces == {"ours"}


def test_the_chart_refuses_the_image_patterns_that_the_operator_would():
    schema = json.loads((CHART / "values.schema.json").read_text())
    unnamed = re.sub(r"\(\?(:|P<\w+>)", "(", PATTERN.pattern)
    charts = schema["definitions"]["imagePattern"]["pattern"]
    assert re.sub("[()]", "", charts) == re.sub("[()]", "", f"^{unnamed}$")


def test_the_operator_is_told_where_the_dispatcher_is(default):
    told = environment(default, "operator")
    selector = default["Service/switchboard-dispatcher"]["spec"]["selector"]
    labels = pod(default["Deployment/switchboard-dispatcher"])["metadata"]["labels"]
    assert told["SWITCHBOARD_LINK_URL"] == "ws://switchboard-dispatcher.chat.svc:8081/link"
    assert json.loads(told["SWITCHBOARD_DISPATCHER_LABELS"]) == selector
    assert selector.items() <= labels.items()


def rights(objects, role):
    rules = objects[f"ClusterRole/switchboard-{role}"]["rules"]
    return {(verb, kind) for it in rules for verb in it["verbs"] for kind in it["resources"]}


def test_the_service_leads_to_the_ports_that_the_dispatcher_serves(default):
    [container] = pod(default["Deployment/switchboard-dispatcher"])["spec"]["containers"]
    named = {it["name"]: it["containerPort"] for it in container["ports"]}
    ports = default["Service/switchboard-dispatcher"]["spec"]["ports"]
    assert {it["port"]: named[it["targetPort"]] for it in ports} == {
        8080: API_PORT,
        8081: LINK_PORT,
        8082: PAGES_PORT,
    }


def test_the_public_url_is_passed_on_only_if_it_is_set(default):
    told = environment(render("publicUrl=https://chat.example.com/bot"), "dispatcher")
    assert told["SWITCHBOARD_PUBLIC_URL"] == "https://chat.example.com/bot"
    assert "SWITCHBOARD_PUBLIC_URL" not in environment(default, "dispatcher")


def page_prefixes():
    return {"/" + route.canonical.split("/")[1] for route in pages_app(Mock()).router.resources()}


def routing(objects):
    return Routing.model_validate_json(environment(objects, "operator")["SWITCHBOARD_ROUTING"])


def test_nothing_is_routed_unless_asked(default):
    assert (of_kind(default, "Ingress", "HTTPRoute"), routing(default)) == ([], Routing())


def test_the_ingress_leads_to_every_public_page_and_to_no_other_port():
    objects = render(*INGRESS)
    [ingress] = of_kind(objects, "Ingress", "HTTPRoute")
    [rule] = ingress["spec"]["rules"]
    paths = rule["http"]["paths"]
    assert {it["path"].rstrip("/") for it in paths} == page_prefixes()
    assert {it["backend"]["service"]["port"]["number"] for it in paths} == {PAGES_PORT}
    assert ingress["spec"]["tls"] == [{"hosts": ["chat.example.com"], "secretName": "cert"}]
    assert routing(objects).ingress.tls_secret_name == "cert"


def test_the_http_route_does_too_and_channels_get_the_gateways_namespace():
    objects = render(*GATEWAY)
    [route] = of_kind(objects, "Ingress", "HTTPRoute")
    [rule] = route["spec"]["rules"]
    assert {it["path"]["value"] for it in rule["matches"]} == page_prefixes()
    assert rule["backendRefs"] == [{"name": "switchboard-dispatcher", "port": PAGES_PORT}]
    assert routing(objects).http_route.parent_refs == ({"name": "public", "namespace": "chat"},)


@pytest.mark.parametrize(
    ("settings", "kinds"),
    [
        ((), set()),
        ((PUBLIC,), {"services"}),
        (INGRESS, {"services", "ingresses"}),
        (GATEWAY, {"services", "httproutes"}),
    ],
)
def test_the_operator_may_write_only_the_kinds_that_routing_needs(settings, kinds):
    granted = rights(render(*settings), "operator")
    written = {kind for verb, kind in granted if verb in ("create", "patch")}
    assert written & {"services", "ingresses", "httproutes"} == kinds


def test_the_dispatcher_may_watch_all_that_it_caches_and_review_its_callers(default):
    kinds = [cache.resource.plural for cache in Catalog().caches]
    needed = {(verb, kind) for verb in ("list", "watch") for kind in kinds}
    statuses = {("patch", f"{kind}/status") for kind in kinds if kind != "pairings"}
    assert needed | statuses <= rights(default, "dispatcher")
    assert ("create", "subjectaccessreviews") in rights(default, "reviewer")


def test_the_owners_role_is_exactly_what_the_routes_need(default):
    needed = {(route.verb, route.resource) for route in ROUTES if route.resource}
    assert rights(default, "api-owner") == needed


def test_a_reader_changes_nothing_and_support_reads_nothing_that_was_said(default):
    reads = {(route.verb, route.resource) for route in ROUTES if route.method == "GET"}
    assert {("list", "messages")} < rights(default, "api-reader") < reads
    support = {kind for _, kind in rights(default, "api-support")}
    assert support == {
        *("accesspolicies", "agents", "channels"),
        *("deliveries", "failedturns", "decisions"),
        *("reminders", "statistics"),  # A reminder's text needs the right to list messages.
    }


def test_only_the_listed_users_are_bound_to_what_the_plugin_needs(default):
    bindings = [f"{kind}Binding/switchboard-api-user" for kind in ("Role", "ClusterRole")]
    objects = render("api.users[0].kind=Group,api.users[0].name=admins")
    for binding in bindings:
        assert binding not in default
        assert objects[binding]["subjects"] == [{"kind": "Group", "name": "admins"}]


def test_no_role_has_a_wildcard(default):
    roles = of_kind(default, "Role", "ClusterRole")
    assert len(roles) == 13
    assert "*" not in json.dumps([role["rules"] for role in roles])


def test_access_to_secrets_is_the_least_that_each_part_needs(default):
    access = [
        (role["metadata"]["name"], rule["verbs"], rule.get("resourceNames"))
        for role in of_kind(default, "Role", "ClusterRole")
        for rule in role["rules"]
        if "secrets" in rule["resources"]
    ]
    assert sorted(access) == [
        ("switchboard-database", ["get", "patch"], ["switchboard-database"]),
        ("switchboard-dispatcher", ["get"], None),
    ]


def test_the_chart_holds_no_password(default):
    [secret] = of_kind(default, "Secret")
    assert secret.keys().isdisjoint({"data", "stringData"})
    assert environment(default, "dispatcher")["PGPASSWORD"] == {
        "secretKeyRef": {"name": secret["metadata"]["name"], "key": "password"}
    }


def test_only_the_dispatcher_may_reach_the_database(default):
    [rule] = default["NetworkPolicy/switchboard-database"]["spec"]["ingress"]
    dispatcher = default["Deployment/switchboard-dispatcher"]["spec"]["selector"]
    assert rule["from"] == [{"podSelector": dispatcher}]


def test_an_external_database_replaces_the_bundled_one():
    objects = render("database.existingSecret.name=mine")
    told = environment(objects, "dispatcher")
    assert [name for name in objects if "database" in name] == []
    assert told["SWITCHBOARD_DATABASE_URL"] == {"secretKeyRef": {"name": "mine", "key": "url"}}
    assert "PGPASSWORD" not in told


def test_the_crds_are_the_published_ones_and_survive_an_uninstall(default):
    published = [yaml.load(path.read_text(), yaml.CSafeLoader) for path in ROOT.glob("crds/*.yaml")]
    assert len(published) == len(of_kind(default, "CustomResourceDefinition")) > 0
    for crd in published:
        rendered = default[f"CustomResourceDefinition/{crd['metadata']['name']}"]
        assert rendered["spec"] == crd["spec"]
        assert rendered["metadata"]["annotations"]["helm.sh/resource-policy"] == "keep"


def test_the_crds_can_be_left_out():
    assert of_kind(render("crds.enabled=false"), "CustomResourceDefinition") == []


def test_the_longest_release_name_still_gives_valid_names():
    objects = render("crds.enabled=false", release="a" * 53)
    assert len(of_kind(objects, "Deployment")) == 2
    # A StatefulSet adds 11 characters to its name in a label, which may have 63.
    assert max(len(it["metadata"]["name"]) for it in objects.values()) <= 52
