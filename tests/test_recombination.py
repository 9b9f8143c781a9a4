"""Subtree swapping moves whole phrases, and only into the places of their like."""

from rcnnparse import read_trees
from recipes.steps import recombination


def clause(subject, verb, thing, case):
    return (
        f"1\tHeute\t_\tADV\t_\t_\t2\tadvmod\t_\t_\n2\t{verb}\t_\tVERB\t_\t_\t0\troot\t_\t_\n"
        f"3\t{subject}\t_\tPRON\t_\tCase=Nom\t2\tnsubj\t_\t_\n"
        f"4\t{thing[0]}\t_\tDET\t_\t_\t5\tdet\t_\t_\n"
        f"5\t{thing[1]}\t_\tNOUN\t_\tCase={case}\t2\tobj\t_\t_\n\n"
    )


def test_a_phrase_takes_the_place_only_of_one_with_its_relation_and_features(tmp_path):
    (path := tmp_path / "silver.conllu").write_text(
        50 * clause("er", "sieht", ("den", "Hund"), "Acc")
        + 50 * clause("er", "kauft", ("ein", "Buch"), "Acc")
        + 50 * clause("er", "hilft", ("der", "Frau"), "Dat")
    )
    trees = list(read_trees(path))
    made = [" ".join(forms) for forms in recombination.recombined(trees)]
    assert set(made) == {"Heute sieht er ein Buch", "Heute kauft er den Hund"}
    assert made == [" ".join(forms) for forms in recombination.recombined(trees)]
