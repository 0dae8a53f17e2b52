import pandas as pd
import polars as pl
import pytest

import actr_tags as at

LINKS = [("007", "NA", 1.0), ("NA", "bob", 1.0)]


@pytest.fixture
def read(tmp_path):
    def write_and_read(text):
        (tmp_path / "links").write_text(text)
        return at.read_network(tmp_path / "links").links.rows()

    return write_and_read


@pytest.mark.parametrize(
    "text",
    [
        "007\tNA\nNA\tbob\n",
        "\n007,NA,\n\nNA, bob,\n",
        "# Who, whom\n007  NA 1\n NA bob 1.0 \n",
        '"007";"NA"\r\n"NA";"bob"',
        "Friends\n\nFollowee,since,Follower\nNA,1,007\nbob,2,NA\n",
        "userID\tfriendID\n007\tNA\nNA\tbob\n",
        "source target\n007 NA\nNA bob\n",
        "who,whom,how much\n007,NA,1\nNA,bob,1\n",
        ",u,v\n0,007,NA\n1,NA,bob\n",
        "#links\n# followee, follower, time\nNA,007,20\nbob,NA,40\n",
        '{"nodes": [{"id": 1}], "links": [{"source": "007", "target": "NA"}, '
        '{"source": "NA", "target": "bob"}]}',
        "who,whom,since\n007,NA,2011\nNA,bob,2012\n",
        "007 NA 1310000059\nNA bob 1310000060\n",
        "007,NA,2011-03-01\nNA,bob,2011-03-02\n",
        "% asym positive\n007\tNA 1 1310000059\nNA\tbob 1 1310000060\n",
        "007 NA {'colour': 'red', 'weight': 1.0}\nNA bob {}\n",
    ],
)
def test_edge_lists(text, read):
    assert read(text) == LINKS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b,1\nb,c,-1\n", "line 2: a weight"),
        ("a,b\nb\n", "line 2: there is no followee"),
        ("a,b,1,2\n", "has the columns"),
        ("followee,weight\na,1\n", "has the columns"),
        ("follower,followee\n", "no links"),
    ],
)
def test_bad_edge_lists(text, message, read):
    with pytest.raises(at.DataError, match=message):
        read(text)


@pytest.mark.parametrize(
    "text",
    [
        "% sym posweighted\na b 2\n",
        "# Undirected graph: friends.txt\n# FromNodeId\tToNodeId\na\tb\t2\nb\ta\t2\n",
        "x,y,sentiment\na,b,2\nb,a,2\n",
        "Source,Target,Type,Weight\na,b,Undirected,2\n",
    ],
)
def test_a_file_that_says_that_it_is_undirected_leads_both_ways(text, read):
    assert read(text) == [("a", "b", 2), ("b", "a", 2)]


def test_numbered_users_are_no_header(read):
    assert read("user1\tuser2\n") == [("user1", "user2", 1.0)]


def test_frames():
    for kind in pl.DataFrame, pd.DataFrame:
        frame = kind({"weight": [0.5], "target": [2], "source": [1.0]})
        assert at.read_network(frame).links.rows() == [("1", "2", 0.5)]


@pytest.mark.parametrize("suffix", ["csv", "tsv", "parquet", "jsonl", "txt"])
def test_networks_come_back(suffix, tmp_path):
    links = {"follower": ["=1+1", "007"], "followee": ["a,b", "'@c"]}
    network = at.read_network(pl.DataFrame(links | ({} if suffix == "txt" else {"weight": 1 / 3})))
    (file,) = at.write(network, tmp_path / f"links.{suffix}")
    assert at.read_network(file).links.equals(network.links)


def test_lastfm_friends(real_data):
    links = at.read_network(real_data / "lastfm-2k").links
    assert len(links) == 2 * 12_717  # as its readme says
