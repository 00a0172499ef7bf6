from tspsel.testing import check_model, check_solver


def test_the_solver_keeps_the_contract():
    check_solver("two-opt")


def test_the_model_keeps_the_contract():
    check_model("lookalike")
