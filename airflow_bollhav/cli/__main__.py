from airflow_bollhav.cli import main

main()
